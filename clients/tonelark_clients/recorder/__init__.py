"""The unattended recorder: microphone, session, spool, publisher, broker, in that order."""
