"""The steps that changes share: proposing, adding evidence, deciding and looking up."""
