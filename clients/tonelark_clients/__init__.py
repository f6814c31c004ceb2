"""The command line, the Python client, the microphone, the recorder and the dashboard."""
