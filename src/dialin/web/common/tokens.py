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

# An invitation is the link that all participants share. It can only be traded for a participant's token.
Role = Literal["owner", "participant", "invitation", "site", "script"]


@dataclass(frozen=True)
class Caller:
    role: Role
    person: str | None = None


class Tokens:
    def __init__(self, keyring: Keyring, owner: str | None = None) -> None:
        self._secret = keyring.get("secret") or keyring.keep_first("secret", secrets.token_hex(32))
        chosen = owner or os.environ.get("DIALIN_TOKEN")
        if chosen is not None and not re.fullmatch(r"[!-~]*", chosen):
            raise Invalid("The owner's token (DIALIN_TOKEN) must be ASCII text with no spaces.")
        self.is_chosen = bool(chosen)
        self.owner = chosen or self._signed("owner")
        # The owner's too, but known to this process alone.
        self.passing = f"owner.{secrets.token_urlsafe(18)}"
        self.invitation = self._signed("invitation")
        self.site = self._signed("site")
        self.script = self._signed("script")

    def sign(self, text: str) -> str:
        return urlsafe_b64encode(hmac.digest(self._secret.encode(), text.encode(), "sha256")[:18]).decode()

    def _signed(self, claim: str) -> str:
        return f"{claim}.{self.sign(claim)}"

    def participant(self, person: str) -> str:
        return self._signed(f"participant.{person.encode().hex()}")

    def caller(self, token: str) -> Caller | None:
        if same(token, self.owner) or same(token, self.passing):
            return Caller("owner")
        claim = token.rpartition(".")[0]
        role, _, person = claim.partition(".")
        # A made owner's token stops working once the owner chooses one.
        if role == "owner" or role not in get_args(Role) or not same(token, self._signed(claim)):
            return None
        return Caller(role, bytes.fromhex(person).decode() or None)  # type: ignore[arg-type]


def same(a: str, b: str) -> bool:
    return hmac.compare_digest(a.encode(), b.encode())
