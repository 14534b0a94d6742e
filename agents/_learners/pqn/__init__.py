"""`pqn`: Q(λ) with layer normalisation, and with no replay buffer or target network."""
