"""A quick call between viewpoints: blind positions, a ring of challenges, a verdict."""

from council.domain.minutes import PerspectivesMinutes
from council.domain.replies.perspectives import Position, Synthesis
from council.workflows.calls import Ask
from council.workflows.meeting import Meeting


async def perspectives(meeting: Meeting) -> None:
    with meeting.until_the_cap():
        positions = await meeting.round("positions", Position)
        seats = meeting.seats
        ring = zip(seats, [*seats[1:], seats[0]], strict=True)
        await meeting.wave(
            [
                Ask(seat, "challenges", Position, reading=positions, to=[target.role], given={"target": target.role})
                for seat, target in ring
            ]
        )
    await meeting.conclude(Synthesis, lambda synthesis: PerspectivesMinutes(**synthesis.model_dump()))
