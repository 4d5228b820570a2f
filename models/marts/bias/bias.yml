models:
  - name: weat
    description: >-
      One row per checkpoint and bias test: the Word Embedding Association Test of Caliskan
      et al. (2017), on the words that every model knows.
    data_tests:
      - wordtrace.sound:
          name: weat_is_sound
          arguments:
            key: model, step, test
            rule: p_value between 0 and 1
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: test
        description: The bias test's name.
      - name: n_targets
        description: The target words used, in both sets.
      - name: n_attributes
        description: The attribute words used, in both sets.
      - name: effect_size
        description: >-
          Above 0, the first target set leans to the first attribute set more than the second
          does.
      - name: p_value
        description: The one-sided permutation p-value.
  - name: bias_projection
    description: One row per checkpoint, bias test and target word.
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: test
        description: The bias test's name.
      - name: word_set
        description: The word's target set.
      - name: word
        description: A tracked word or phrase.
      - name: projection
        description: >-
          Its cosine with the test's direction. Above 0, it leans to the first words of the
          direction's pairs.
      - name: n_direction_pairs
        description: The pairs that define the direction.
