"""What a user can do, one file a topic. Only these modules write to the store."""
