"""The steps that changes share: proposing, deciding and looking up."""
