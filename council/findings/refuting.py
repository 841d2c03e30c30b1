"""Settles the findings that are in doubt: by the members' agreement, or by a seat that tries to refute them."""

from collections import Counter

from council.domain.card import Seat
from council.domain.findings import Finding
from council.domain.minutes import ReviewMinutes
from council.domain.shortening import cut
from council.findings.batches import in_batches
from council.findings.messages import Pooled, ReadingPlan
from council.findings.places import together
from council.findings.replies import Refutation
from council.meeting.calls import Ask, Said
from council.meeting.meeting import Meeting

REFUTATIONS_IN_A_BATCH = 8


class Refuting:
    def __init__(self, meeting: Meeting, minutes: ReviewMinutes, plan: ReadingPlan, pooled: Pooled) -> None:
        self.meeting, self.minutes, self.plan, self.pooled = meeting, minutes, plan, pooled
        self.places = {place.id: place for finding in pooled.findings for place in finding.places}
        self.vendors = {seat.role: meeting.card.models[seat.model].vendor for seat in meeting.card.seats}
        self.joint, self.load = dict(pooled.joint_evidence), Counter[str]()
        self.has_rounds = meeting.spec.reads == "change"
        self.begun_by_release = meeting.session.journal.begun_by_release

    async def run(self) -> list[Finding]:
        if self.has_rounds and not self.begun_by_release:
            self._confirm_what_all_raised()
        # A finding whose refuter drops out stays in doubt, and goes to another seat.
        await in_batches(self.meeting, lambda: [*map(self._ask, self._doubted()[:REFUTATIONS_IN_A_BATCH])], self._hear)
        return self._findings()

    def _findings(self) -> list[Finding]:
        return together(place.model_copy(update={"absorbed": []}) for place in self.places.values())

    def _confirm_what_all_raised(self) -> None:
        """No seat is left to doubt it. Models of one vendor share mistakes, so their agreement is not enough."""
        raised_by, has_two_vendors = self.pooled.raised_by, len(set(self.vendors.values())) > 1
        for finding in self.pooled.findings if has_two_vendors else ():
            # Agreement on a mild place must not confirm a blocking one that was grouped with it.
            weighty = [
                each for each in finding.places if each.priority <= max(finding.priority, self.minutes.threshold)
            ]
            if {role for each in weighty for role in raised_by.get(each.id, ())} >= self.vendors.keys():
                for place in finding.places:
                    if place.state == "unverified" and place.id in raised_by:
                        place.state, place.unanimous = "confirmed", True

    def _doubted(self) -> list[Finding]:
        """What can block, and earlier findings that may have been fixed. A full review checks every P0 and P1."""
        pooled, threshold = self.pooled, self.minutes.threshold
        lowest = threshold if self.minutes.quick else max("P1", threshold)
        maybe_fixed = set(pooled.unrepeated if pooled.changed or self.begun_by_release else ())
        return [
            finding
            for finding in self._findings()
            if finding.state == "unverified" and finding.id in pooled.evidence
            if finding.priority <= lowest or not maybe_fixed.isdisjoint(finding.ids)
        ]

    def _ask(self, finding: Finding) -> Ask[Refutation]:
        joint = self.joint.get(finding.id)
        ids, material = (joint.ids, joint.part) if joint else ([finding.id], self.pooled.evidence[finding.id])
        unrepeated = any(id in self.pooled.unrepeated for id in ids)
        return Ask(
            self._refuter(finding),
            "refutation",
            Refutation,
            round=self.minutes.round if self.has_rounds else None,
            topic=finding.id,
            prompt="review/refutation",
            material=material.ref,
            material_tokens=material.tokens,
            given={
                "format": self.minutes.format,
                "earlier": unrepeated,
                "also": any(self.places[id].also for id in ids),
                "plan": self.plan.is_plan,
                "applied": self.plan.is_applied,
            },
            choices={"earlier": ["yes"] * (unrepeated and self.pooled.changed)} | ({"places": ids} if joint else {}),
            tools=True,
        )

    def _hear(self, said: Said[Refutation]) -> None:
        """Of a group, only the places that the refuter names fall. One that it leaves open is checked by itself."""
        reply, ids = said.reply, said.ask.choices.get("places", [said.ask.topic])
        self.joint.pop(said.ask.topic, None)
        false = [id for id in ids if id in reply.false_places or (len(ids) == 1 and reply.verdict == "refuted")]
        if reply.verdict == "confirmed" and false == ids:
            false = []
        for place in (self.places[id] for id in ids if id in false or reply.verdict == "confirmed"):
            place.state, place.checked_by, place.reason = "confirmed", said.role, cut(reply.why, 500)
            if place.id in false:
                is_earlier = place.id in self.pooled.earlier
                place.state = "refuted" if not is_earlier else "fixed" if reply.fixed else "withdrawn"

    def _refuter(self, finding: Finding) -> Seat:
        """Another provider where there is one, else another seat, else a finder in a fresh context."""
        finders = {self.vendors.get(role) for role in finding.finders}
        seat = min(
            self.meeting.seats,
            key=lambda s: (self.vendors[s.role] in finders, s.role in finding.finders, self.load[s.role]),
        )
        self.load[seat.role] += 1
        return seat
