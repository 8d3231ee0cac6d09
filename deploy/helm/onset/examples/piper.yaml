# German and Dutch on Piper, beside Kokoro. Each pod downloads the two voices as it starts.
shards:
  en: {languages: [en]}
  piper: {engine: piper, languages: [de, nl], voices: [de_DE-thorsten-medium, nl_NL-pim-medium]}
