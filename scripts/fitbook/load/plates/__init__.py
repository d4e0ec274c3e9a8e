"""Find values by well in any instrument's export. The code knows shapes, and no vendor."""
