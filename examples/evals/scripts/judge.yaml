rules:
  - { when: "<text>.*cannot be cancelled.*</text>", reply: "Yes" }
otherwise: "No"
