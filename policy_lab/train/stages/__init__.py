"""The kinds of training stage. Each is one file here, and one line below."""

from policy_lab.train.stages.base import StageSettings
from policy_lab.train.stages.evolve import Evolve
from policy_lab.train.stages.imitate import Imitate
from policy_lab.train.stages.ppo import Ppo
from policy_lab.train.stages.reflex import Reflexes
from policy_lab.train.stages.rounds import Rounds

STAGES: dict[str, type[StageSettings]] = {
    "imitate": Imitate,
    "rounds": Rounds,
    "reflex": Reflexes,
    "ppo": Ppo,
    "evolve": Evolve,
}
