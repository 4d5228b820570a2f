models:
  - name: word_change
    description: >-
      One row per run and tracked word: its change from the first step to the final one.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: word
        description: A tracked word or phrase.
      - name: distance
        description: >-
          1 minus the cosine of its two vectors, after aligning. NULL where they can't be aligned.
      - name: neighbor_overlap
        description: >-
          The share of its 25 nearest words that both steps have, or of a quarter of all words if
          that is fewer.
      - name: toward
        description: The neighbours whose cosine with it rose most.
      - name: away
        description: The former neighbours whose cosine with it fell most.
      - name: rank
        description: >-
          From 1, the most changed: by `distance`, or else by `neighbor_overlap`.
      - name: never_learned
        description: Whether its vector did not turn at all, while the others did.
      - name: seed_distance
        description: >-
          The `distance` between its final vectors in this run and in the next of its `group`.
      - name: seed_neighbor_overlap
        description: The `neighbor_overlap` between those two.
      - name: frequency
        description: How often it occurs, where that is known.
