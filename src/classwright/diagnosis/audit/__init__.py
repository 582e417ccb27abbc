"""The audit of a table: what could make a model wrong, or its score too good."""
