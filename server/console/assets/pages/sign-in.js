// Asks for a token.
import { html } from '../core/dom.js';
import { signIn } from '../core/session.js';
import { checkbox, field, form } from '../parts/form.js';
import { wordmark } from '../parts/shell.js';

export function signInPage({ problem, onSignedIn }) {
  return html.main(
    { class: 'gate' },
    html.h1({ class: 'wordmark' }, wordmark()),
    html.p('Every feed you follow, as one stream.'),
    html.div(
      { class: 'card' },
      form({
        fields: [
          field('Token', {
            name: 'token',
            type: 'password',
            required: true,
            autocomplete: 'current-password',
          }),
          checkbox('Stay signed in on this device', 'remember'),
        ],
        submit: 'Sign in',
        problem,
        async action({ token, remember }) {
          await signIn(token.trim(), remember);
          onSignedIn();
        },
      }),
      html.p(
        { class: 'hint' },
        'The admin token is in ',
        html.code('admin.token'),
        ' in the data folder, unless ',
        html.code('TIDINGS_TOKEN'),
        ' sets it.',
      ),
    ),
  );
}
