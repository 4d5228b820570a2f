models:
  - name: alignment
    description: >-
      One row per checkpoint and baseline that has vectors, on the words that both have.
    data_tests:
      - wordtrace.sound:
          name: alignment_is_sound
          arguments:
            key: model, step, baseline
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: baseline
        description: >-
          `human`, `own_final`, `reference_final`, `reference_same_step`, or a name under
          `vectors` or `baselines`.
      - name: baseline_model
        description: The model behind the baseline.
      - name: n_words
        description: The words compared.
      - name: cka
        description: 'Debiased linear CKA: 1 for the same shape, about 0 for unrelated spaces.'
      - name: procrustes
        description: The orthogonal Procrustes distance, from 0 to the square root of 2.
      - name: procrustes_shuffled
        description: 'The same with the words shuffled: its level by chance.'
      - name: neighbor_overlap
        description: The mean share of a word's ten nearest neighbours that both have.
