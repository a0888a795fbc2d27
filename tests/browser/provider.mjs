// A real OpenID provider, with a login page of its own because the library's loads fonts from elsewhere.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

const LOGIN_PAGE = `<!doctype html><link rel="icon" href="data:,"><title>Campus</title>
  <form method="post"><label>Campus id <input name="login"></label><button>Allow</button><button name="deny">Deny</button></form>`;

/** Anyone may log in to it under any id, and has the verified address `ID@campus.example`. */
export async function startProvider(issuer, site) {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  const provider = new Provider(issuer, {
    clients: [{ client_id: "yard", client_secret: "the-clients-secret", redirect_uris: [`${site}/login/oidc/callback`] }],
    jwks: { keys: [key] },
    cookies: { keys: ["a key for cookies"] },
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: `${id}@campus.example`, email_verified: true }) }),
  });

  async function interact(request, response) {
    if (request.method === "GET") return void response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
    const form = new URLSearchParams(await text(request));
    if (form.has("deny")) return provider.interactionFinished(request, response, { error: "access_denied", error_description: "you said no" });
    const grant = new provider.Grant({ accountId: form.get("login"), clientId: "yard" });
    grant.addOIDCScope("openid email");
    return provider.interactionFinished(request, response, { login: { accountId: form.get("login") }, consent: { grantId: await grant.save() } });
  }

  const handle = provider.callback();
  const server = createServer((request, response) => (request.url.startsWith("/interaction/") ? interact : handle)(request, response));
  const { port, hostname } = new URL(issuer);
  await once(server.listen(port, hostname), "listening");
  return () => server.close().closeAllConnections();
}
