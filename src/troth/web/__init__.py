"""The HTTP server: one API over the operations, OMEM's routes, MCP and the console."""
