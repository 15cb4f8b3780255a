// Has a provider's own SDK make calls that cost more than usual, or work out Bedrock's addresses.
// usage: node costly.mjs CASE
const model = 'm', messages = [{role: 'user', content: 'Say hello.'}];

await {
  async openai() {
    const {OpenAI} = await import('openai');
    await new OpenAI().responses.create({model, input: 'Say hello.', service_tier: 'ultrafast'});
  },

  async bedrock() {
    const {BedrockRuntime} = await import('@aws-sdk/client-bedrock-runtime');
    const {NodeHttpHandler} = await import('@smithy/node-http-handler');
    // Its default handler speaks only HTTP/2.
    const client = new BedrockRuntime(
      {endpoint: process.env.ANTHROPIC_BEDROCK_BASE_URL, requestHandler: new NodeHttpHandler()});
    await client.invokeModel(
      {modelId: model, serviceTier: 'priority', body: JSON.stringify({messages, max_tokens: 8})});
  },

  async vertex() {
    const {GoogleGenAI} = await import('@google/genai');
    const httpOptions = {headers: {'X-Vertex-AI-LLM-Shared-Request-Type': 'priority'}};
    await new GoogleGenAI({httpOptions}).models.generateContent({model, contents: 'Say hello.'});
  },

  async threads() {
    const client = new (await import('@anthropic-ai/sdk')).Anthropic();
    await Promise.allSettled(Array.from({length: 8}, (_, i) => client.beta.messages.create(
      {model, messages, max_tokens: 8, thread: {type: 'continue', previous_message_id: `msg_${i}`}})));
  },

  // The resolver is a pure function. Prints REGION FIPS DUAL_STACK URL.
  async addresses() {
    const {BedrockRuntime} = await import('@aws-sdk/client-bedrock-runtime');
    const resolve = new BedrockRuntime({region: 'us-east-1'}).config.endpointProvider;
    for (const Region of ['eu-west-1', 'us-gov-west-1', 'cn-north-1', 'eusc-de-east-1',
                          'us-iso-east-1', 'us-isob-east-1', 'eu-isoe-west-1', 'us-isof-south-1'])
      for (const UseFIPS of [false, true])
        for (const UseDualStack of [false, true])
          console.log([Region, UseFIPS, UseDualStack,
                       resolve({Region, UseFIPS, UseDualStack}).url.origin].join(' '));
  },
}[process.argv[2]]();
