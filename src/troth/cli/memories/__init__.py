"""Commands that state, find, explain and look after memories."""
