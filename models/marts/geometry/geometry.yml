models:
  - name: geometry
    description: 'One row per checkpoint: the shape of the space of its `candidates`.'
    data_tests:
      - wordtrace.sound:
          name: geometry_is_sound
          arguments:
            key: model, step
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: n_words
        description: The words measured.
      - name: mean_cosine
        description: The mean cosine between two different words.
      - name: top1_share
        description: >-
          The share of it that the top dimension carries. NULL unless the mean is above 0.
      - name: top3_share
        description: The share that the top three carry.
      - name: top_dim
        description: The top dimension.
      - name: effective_rank
        description: >-
          The exponential of the entropy of the centred vectors' normalised singular values.
