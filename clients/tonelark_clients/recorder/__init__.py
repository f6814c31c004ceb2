"""The unattended recorder: microphone, session, spool, outbox, broker, in that order."""
