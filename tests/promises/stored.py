"""What a stored world is asked, when it is recorded and whenever it is opened."""

WAVE = {"template": "pike", "team": 2, "count": 4, "at": {"x": 90, "y": 60}}
KEY = {"Idempotency-Key": "wave-1"}
LISTS = (
    "agents assignments commands events inputs lanes obstacles plans reservations sessions squads stateTrees templates"
)


def answers(world):
    described = world.get()
    return {
        "world": {name: described[name] for name in ("tick", "sequence", "seed", "tickRate", "agentCount", "teams")},
        "rules": {name: described[name] for name in ("rulesVersion", "hash")},
        "terrain": world.get("/terrain"),
        "lod": world.get("/lod"),
        **{kind: world.all(kind) for kind in LISTS.split()},
    }
