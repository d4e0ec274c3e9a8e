from fitbook.render.group_sentences import GroupsInWords
from fitbook.results.briefs import Brief
from fitbook.results.judgements import Concern, Status
from fitbook.wording.labels import Labels


def test_warnings_that_differ_only_in_their_numbers_are_given_once():
    concerns = {
        "a": Concern("dose", "It is above 3.", in_general="It is not determined."),
        "b": Concern("dose", "It is not determined."),
        "c": Concern("runs", "The shape is wrong."),
    }
    models = {
        group: Brief(Status(group=group, model="m"), False, False, [], [concern], [], None, None)
        for group, concern in concerns.items()
    }
    warnings = GroupsInWords("m", models, "g", Labels({})).warnings(named=False)
    assert [each.evidence for each in warnings] == ["g a and b: It is not determined.", "g c: The shape is wrong."]
