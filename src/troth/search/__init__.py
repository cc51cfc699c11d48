"""Finding text: analysis, embedding, candidates and ranking."""
