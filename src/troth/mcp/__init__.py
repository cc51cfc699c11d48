"""The tools that a model is given, and the MCP server that offers them."""
