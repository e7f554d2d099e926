"""The exceptions for the core's errors. The native module calls this."""

from __future__ import annotations

import json

from mantlet import errors


def from_core(text: str) -> Exception:
    fields = json.loads(text)
    message, code = fields["message"], fields["code"]
    if code.startswith("RUN_"):
        return errors.RunError(message, code, fields["details"])
    if code.startswith("stdio."):
        return errors.CommandRefusedError(message, code)
    if code == "configuration.invalid":
        return errors.ConfigurationError(message)

    # These are what a server would answer, so that one `except` serves both.
    if code.endswith(".not_found"):
        return errors.NotFoundError(message, code, 404)
    if code in ("approval.already_decided", "approval.expired"):
        return errors.ConflictError(message, code, 409)
    if code in ("approval.not_an_approver", "approval.own_request"):
        return errors.ForbiddenError(message, code, 403)
    return errors.MantletError(message, code)
