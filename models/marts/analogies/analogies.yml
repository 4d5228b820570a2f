models:
  - name: analogy_accuracy
    description: >-
      One row per checkpoint, benchmark and section. The guess for a : b :: c : ? is the candidate
      nearest to b - a + c, other than those three in any case.
    data_tests:
      - wordtrace.sound:
          name: analogy_accuracy_is_sound
          arguments:
            key: model, step, benchmark, section
            rule: accuracy between 0 and 1
    columns:
      - name: model
        description: The model's name in study.yml.
      - name: step
        description: The training step. Static vectors have the one step 0.
      - name: benchmark
        description: The question file's name in study.yml.
      - name: section
        description: The section of the file.
      - name: n_listed
        description: The questions that the section lists.
      - name: n_questions
        description: Those that every model has the words for.
      - name: n_correct
        description: Those answered correctly.
      - name: n_candidates
        description: The words that the guesses were chosen among.
      - name: accuracy
        description: '`n_correct` over `n_questions`.'
