"""What a participant does next. Each of their steps is an event in the study's log, which `forget` erases."""

from dialin.protocol.participation import Participation
from dialin.protocol.protocol import Protocol
from dialin.protocol.roster import exclude, include
from dialin.protocol.staged import StagedParticipation, participation_of
from dialin.protocol.steps import Withdrawn

__all__ = ["Participation", "Protocol", "StagedParticipation", "Withdrawn"]
__all__ += ["exclude", "include", "participation_of"]
