from orthoner._engines.code_input import *  # noqa: F403
