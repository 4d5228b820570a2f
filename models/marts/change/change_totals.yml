models:
  - name: change_totals
    description: One row per run, from `word_change`.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: n_words
        description: The words that its first and final steps both have.
      - name: distance
        description: Their median distance.
      - name: seed_distance
        description: Their median distance between two seeds.
