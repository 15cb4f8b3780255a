#include "contract/provider.h"

const struct api_defaults *api_defaults(enum provider_api api)
{
    static const struct api_defaults table[] = {
        [API_ANTHROPIC] = {"https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"},
        [API_OPENAI] = {"https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
        [API_GEMINI] = {"https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL",
                        "GEMINI_API_KEY"},
    };
    return &table[api];
}
