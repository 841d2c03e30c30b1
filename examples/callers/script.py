"""Reviews a diff with the typed client, and exits with 1 unless it passes.

git diff main | python script.py
"""

import asyncio
import sys

from council.client import Councils
from council.domain.errors import CouncilError


async def review(diff: str) -> bool:
    async with Councils.connect() as councils:
        council = await councils.start(format="review", diff=diff, unattended=True, budget=5)
        async for event in council.events():
            if event.type == "call_ended" and event.turn:
                print(f"answered: {event.turn.heading}", file=sys.stderr)
        record = await council.result()

    for finding in record.findings:
        if finding.state == "confirmed":
            print(f"{finding.priority} {finding.place}: {finding.title}")
    print(f"{record.outcome or record.status}, ${record.cost.usd:.2f}, {record.log_path}")
    return record.outcome == "pass"


if __name__ == "__main__":
    try:
        sys.exit(0 if asyncio.run(review(sys.stdin.read())) else 1)
    except CouncilError as error:
        sys.exit(str(error))
