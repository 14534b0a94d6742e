"""What a game and a learner can offer, the records that they pass, and the registry that finds them."""
