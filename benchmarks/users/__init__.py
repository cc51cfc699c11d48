"""An application's users: what each call costs as they grow, and what is kept of their chats."""
