"""The service: websockets, HTTP, MQTT and access control."""
