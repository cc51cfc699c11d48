"""Text made from memories: injected context, the memory folder, handoffs."""
