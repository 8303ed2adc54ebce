from orthoner._engines.vector_input import *  # noqa: F403
