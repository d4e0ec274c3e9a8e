from fitbook.stacks import each_on_its_own, in_stacks


def test_stacks_give_their_results_in_the_order_of_the_items():
    sizes = in_stacks(lambda words: [(word, len(words)) for word in words], ["a", "bb", "c", "dd", "ee"], len)
    assert sizes == [("a", 2), ("bb", 3), ("c", 2), ("dd", 3), ("ee", 3)]


def test_an_error_costs_only_the_item_that_causes_it():
    earlier = ValueError()
    found = each_on_its_own(lambda numbers: [1 / number for number in numbers], [1, 0, earlier, 4, 5])
    assert isinstance(found.pop(1), ZeroDivisionError)
    assert found == [1, earlier, 0.25, 0.2]
