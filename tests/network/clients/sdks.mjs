// Calls a model with a provider's own SDK, once plain and once streamed, as its users would: with
// only the variables that the gateway sets. Prints each answer, and the tokens that the SDK saw.
// usage: node sdks.mjs CLIENT MODEL
const [name, model] = process.argv.slice(2);
const messages = [{role: 'user', content: 'Say hello.'}];
let total = 0;

function saw(text, ...counts) {
  console.log(text);
  total += counts.reduce((sum, count) => sum + (count ?? 0), 0);
}

async function anthropic(client) {
  const request = {model, messages, max_tokens: 8, temperature: 0};
  for (const call of [() => client.messages.create(request),
                      () => client.messages.stream(request).finalMessage()]) {
    const {content, usage} = await call();
    saw(content[0].text, usage.input_tokens, usage.cache_read_input_tokens,
        usage.cache_creation_input_tokens, usage.output_tokens);
  }
  if (!((await client.messages.countTokens({model, messages})).input_tokens > 0))
    throw new Error('no count of tokens');
}

async function openai(client) {
  const chat = {model, messages, max_tokens: 8, temperature: 0};
  const plain = await client.chat.completions.create(chat);
  saw(plain.choices[0].message.content, plain.usage.total_tokens);
  const streamed = await client.chat.completions
    .stream({...chat, stream_options: {include_usage: true}}).finalChatCompletion();
  saw(streamed.choices[0].message.content, streamed.usage.total_tokens);

  const request = {model, input: 'Say hello.', max_output_tokens: 8, temperature: 0};
  const response = await client.responses.create(request);
  saw(response.output_text, response.usage.total_tokens);
  let text = '';
  for await (const event of await client.responses.create({...request, stream: true})) {
    if (event.type === 'response.output_text.delta') text += event.delta;
    if (event.type === 'response.completed') saw(text, event.response.usage.total_tokens);
  }
  if (!(await client.models.list()).data.length) throw new Error('no models');
}

async function google(client) {
  const request = {model, contents: 'Say hello.'};
  const plain = await client.models.generateContent(request);
  saw(plain.text, plain.usageMetadata.totalTokenCount);
  let text = '', last;
  for await (last of await client.models.generateContentStream(request)) text += last.text ?? '';
  saw(text, last.usageMetadata.totalTokenCount);
}

// The Vertex SDK always asks Google's library for a token, unless it is given another source.
const noCredential = {getRequestHeaders: async () => new Headers()};

await {
  anthropic: async () => anthropic(new (await import('@anthropic-ai/sdk')).Anthropic()),
  bedrock: async () => anthropic(new (await import('@anthropic-ai/bedrock-sdk')).AnthropicBedrock()),
  vertex: async () => anthropic(
    new (await import('@anthropic-ai/vertex-sdk')).AnthropicVertex({authClient: noCredential})),
  foundry: async () => anthropic(new (await import('@anthropic-ai/foundry-sdk')).AnthropicFoundry()),
  openai: async () => openai(new (await import('openai')).OpenAI()),
  azure: async () => openai(
    new (await import('openai')).AzureOpenAI({apiVersion: '2025-04-01-preview'})),
  google: async () => google(new (await import('@google/genai')).GoogleGenAI({})),
}[name]();
console.log(total);
