"""Commands that look after a home: access, health, erasure, moving and serving."""
