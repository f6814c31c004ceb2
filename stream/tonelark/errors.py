"""The one exception that users are meant to see."""


class TonelarkError(ValueError):
    """Bad input. `code` is stable and for programs; `message` says what to change."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
