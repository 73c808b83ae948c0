"""The verbs, by kind. The accessor has them all, and `Recipe` those that are steps."""
