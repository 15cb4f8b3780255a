// usage: node zod_model.mjs ZOD_FOLDER TARGET. Prints a model's schema, and an answer that fits it.
const { z } = await import(`${process.argv[2]}/index.js`);

const bug = z.object({
  kind: z.literal("bug"),
  get causes() {
    return z.array(bug);
  },
}).meta({ id: "Bug" });
const review = z.object({
  id: z.uuid(),
  author: z.email(),
  link: z.url(),
  at: z.iso.datetime(),
  took: z.iso.duration(),
  host: z.ipv6(),
  face: z.emoji(),
  blob: z.base64(),
  file: z.string().startsWith("src/").endsWith(".c"),
  score: z.number().positive().multipleOf(0.1),
  commit: z.string().regex(/^[0-9a-f]{7}$/),
  span: z.tuple([z.int(), z.int()]),
  counts: z.record(z.string().regex(/^n_/), z.int()),
  item: z.discriminatedUnion("kind", [bug, z.object({ kind: z.literal("note") })]),
  reply: z.string().nullable().default(null),
});
const answer = review.parse({
  id: "0a1b2c3d-0000-4000-8000-000000000001", author: "a@example.com", link: "https://example.com/",
  at: "2026-01-02T03:04:05Z", took: "P1DT2S", host: "2001:db8::1", face: "😀", blob: "YQ==",
  file: "src/a.c", score: 0.3, commit: "0a1b2c3", span: [1, 2], counts: { n_a: 1 },
  item: { kind: "bug", causes: [{ kind: "bug", causes: [] }] },
});
console.log(JSON.stringify({ schema: z.toJSONSchema(review, { target: process.argv[3] }), answer }));
