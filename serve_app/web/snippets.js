// Writes a request as a curl command or a Python program, which reads the key from the environment.

import { apiKey, urlOf } from "./api.js";

const KEY_VARIABLE = "ONSET_API_KEY";
const PYTHON_KEY = `os.environ["${KEY_VARIABLE}"]`;

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** Returns a Python literal. JSON's strings and numbers are already valid Python. */
function literal(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(entry).join(", ")}}`;
}

const entry = ([name, value]) => `${literal(name)}: ${literal(value)}`;
const program = (...lines) => `${lines.flat().filter((line) => line !== false).join("\n")}\n`;

export function curl(route, body, file) {
  const parts = [
    `curl --fail-with-body --no-buffer ${shellWord(urlOf(route))}`,
    apiKey() && `-H "Authorization: Bearer $${KEY_VARIABLE}"`,
    "-H 'Content-Type: application/json'",
    `-d ${shellWord(JSON.stringify(body))}`,
    `-o ${file}`,
  ];
  return `${parts.filter(Boolean).join(" \\\n  ")}\n`;
}

/** `handling` is the lines that use the `response`, which need the standard `modules`. */
export function pythonOverHttp(route, body, handling, modules = []) {
  const hasKey = Boolean(apiKey());
  const imports = [...modules, ...(hasKey ? ["os"] : [])].map((name) => `import ${name}`);
  return program(
    imports,
    imports.length > 0 && "",
    "import httpx",
    "",
    `url = ${literal(urlOf(route))}`,
    hasKey && `headers = {"Authorization": "Bearer " + ${PYTHON_KEY}}`,
    "body = {",
    Object.entries(body).map((field) => `    ${entry(field)},`),
    "}",
    `with httpx.stream("POST", url, json=body${hasKey ? ", headers=headers" : ""}, timeout=None) as response:`,
    "    if response.is_error:",
    "        raise SystemExit(response.read().decode())",
    handling.map((line) => `    ${line}`),
  );
}

/** Returns the snippets for the route whose response body is the audio itself. */
export function speechSnippets(body) {
  const [route, file] = ["/v1/audio/speech", `speech.${body.response_format}`];
  const handling = [
    `with open("${file}", "wb") as file:`,
    "    for chunk in response.iter_bytes():",
    "        file.write(chunk)",
  ];
  return { curl: curl(route, body, file), python: pythonOverHttp(route, body, handling) };
}

export function pythonOverSocket(text, fields) {
  const keywords = Object.entries(fields).map(([name, value]) => `${name}=${literal(value)}`);
  const options = [literal(urlOf("/").slice(0, -1)), apiKey() && PYTHON_KEY, ...keywords];
  return program(
    "import asyncio",
    Boolean(apiKey()) && "import os",
    "import re",
    "",
    "from onset_client import Audio, Client",
    "",
    `TEXT = ${literal(text)}`,
    "",
    "",
    "async def tokens():  # Your LLM's stream goes here.",
    '    for token in re.findall(r"\\s*\\S+", TEXT):',
    "        yield token",
    "        await asyncio.sleep(0.05)",
    "",
    "",
    "async def main():",
    `    async with Client(${options.filter(Boolean).join(", ")}) as client:`,
    '        with open("speech.pcm", "wb") as file:  # 24 kHz, 16-bit mono',
    "            async for event in client.speak(tokens()):",
    "                if isinstance(event, Audio):",
    "                    file.write(event.data)",
    "",
    "",
    "asyncio.run(main())",
  );
}
