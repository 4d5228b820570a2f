models:
  - name: settled_shares
    description: One row per checkpoint of a run, from `word_settling`.
    columns:
      - &model
        name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step.
      - name: settled
        description: The share of the words that have settled by this step.
      - name: n_words
        description: The words that settle at some step.

  - name: path_quartiles
    description: One row per run, from `word_paths`.
    columns:
      - *model
      - name: straightness
        description: The median of its words' straightness.
      - name: lower_quartile
        description: The lower quartile.
      - name: upper_quartile
        description: The upper quartile.
      - name: n_words
        description: The words that move.
      - name: n_steps
        description: The most steps on a word's path.

  - name: word_groups
    description: One row per word of a named group under `words`.
    columns:
      - name: word_group
        description: The group's name.
      - name: word
        description: One of its words.

  - name: word_frequencies
    description: One row per word whose frequency is known, from `norms` or the text of `surprisal`.
    columns:
      - name: word
        description: The word.
      - name: frequency
        description: How often it occurs.
