models:
  - name: neighbors
    description: >-
      One row per checkpoint, word from a pair benchmark, `pairs` or `words`, and each of
      its ten nearest `candidates`.
    data_tests:
      - wordtrace.sound:
          name: neighbors_is_sound
          arguments:
            rule: word <> neighbor and rank between 1 and 10
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: word
        description: A tracked word or phrase.
      - name: rank
        description: From 1, the nearest.
      - name: neighbor
        description: The candidate.
      - name: cosine
        description: Its cosine with the word.
