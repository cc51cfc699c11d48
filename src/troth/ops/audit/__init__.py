"""What a store holds and what happened in it: counts, the journal and proofs."""
