AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A botyard bot

Parameters:
  BotyardSecret:
    Type: String
    Default: ""
    NoEcho: true
    Description: The secret that botyard gave this bot. While it is empty, signatures are not checked.

Resources:
  Bot:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: .
      Handler: lambda_function.lambda_handler
      Runtime: python3.13
      MemorySize: 256
      Timeout: 10
      FunctionUrlConfig:
        AuthType: NONE
      Environment:
        Variables:
          BOTYARD_SECRET: !Ref BotyardSecret

Outputs:
  Url:
    Value: !GetAtt BotUrl.FunctionUrl
