"""Tokens are signed with a secret in the study's database, so they hold on any server and restart."""

import hmac
import os
import re
import secrets
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from typing import Literal, get_args

from dialin.errors import Invalid
from dialin.web.common.keyring import Keyring

SHORTEST_TOKEN = 16

# An invitation is the link that all participants share. It can only be traded for a participant's token.
Role = Literal["owner", "participant", "invitation", "site", "script"]


@dataclass(frozen=True)
class Caller:
    role: Role
    person: str | None = None
    # A participant's. Their token is alive while the study's log holds it.
    ticket: str | None = None


class Tokens:
    def __init__(self, keyring: Keyring, owner: str | None = None) -> None:
        self.is_new = (secret := keyring.get("secret")) is None
        self._secret = secret or keyring.keep_first("secret", secrets.token_hex(32))
        chosen = owner or os.environ.get("DIALIN_TOKEN")
        if chosen and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", chosen):
            raise Invalid(
                f"The owner's token (DIALIN_TOKEN) must be {SHORTEST_TOKEN} or more ASCII characters, "
                'with no spaces. Make one with: python -c "import secrets; print(secrets.token_hex())"'
            )
        self.is_chosen = bool(chosen)
        self.owner = chosen or self._signed("owner")
        # The owner's too, but it ends with this server.
        self.passing = f"owner.{secrets.token_urlsafe(18)}"
        self.invitation = self._signed("invitation")
        self.site = self._signed("site")
        self.script = self._signed("script")

    def sign(self, text: str) -> str:
        return urlsafe_b64encode(hmac.digest(self._secret.encode(), text.encode(), "sha256")[:18]).decode()

    def _signed(self, claim: str) -> str:
        return f"{claim}.{self.sign(claim)}"

    def participant(self, person: str, ticket: str = "") -> str:
        return self._signed(f"participant.{person.encode().hex()}{ticket and '.'}{ticket}")

    def could_be_guessed(self, token: str) -> bool:
        """Only a chosen token can be: the others are signed, or random."""
        return self.is_chosen and same(token, self.owner)

    def caller(self, token: str) -> Caller | None:
        if same(token, self.owner) or same(token, self.passing):
            return Caller("owner")
        claim = token.rpartition(".")[0]
        role, person, ticket, *_ = [*claim.split("."), "", ""]
        # A made owner's token stops working once the owner chooses one.
        if role == "owner" or role not in get_args(Role) or not same(token, self._signed(claim)):
            return None
        return Caller(role, bytes.fromhex(person).decode() or None, ticket if person else None)  # type: ignore[arg-type]


def same(a: str, b: str) -> bool:
    return hmac.compare_digest(a.encode(), b.encode())
