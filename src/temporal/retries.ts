import { InterceptingCall, type Interceptor, Metadata, type NextCall, status } from '@grpc/grpc-js';
import { defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import { messageOf } from '../core/errors.js';

const retry = makeGrpcRetryInterceptor(defaultGrpcRetryOptions());

/**
 * The SDK's own retries. It makes them from a timer, where a connection that has closed meanwhile would throw and
 * end the process. Here the call fails as cancelled.
 */
export const retryWhileOpen: Interceptor = (options, nextCall) => {
  let attempt: ReturnType<NextCall> | undefined;
  return retry(options, (again) => {
    try {
      return (attempt = nextCall(again));
    } catch (error) {
      if (!attempt) throw error;
      const cancelled = { code: status.CANCELLED, details: messageOf(error), metadata: new Metadata() };
      return new InterceptingCall(attempt, { start: (_metadata, listener) => listener.onReceiveStatus(cancelled) });
    }
  });
};
