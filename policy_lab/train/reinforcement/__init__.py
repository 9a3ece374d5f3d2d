"""The parts of learning from rewards, which the stage `ppo` puts together."""
