"""`tonelark demo`: synthetic `samples`, and the `show` that streams them through the service."""
